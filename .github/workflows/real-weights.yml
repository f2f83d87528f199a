name: Real weights

on:
  workflow_dispatch:
    inputs:
      runner:
        description: A Linux runner. The makers' TADA 3B wants 32 GB of memory and 40 GB of disk
        default: ubuntu-24.04

permissions:
  contents: read

jobs:
  engine:
    strategy:
      fail-fast: false
      matrix:
        # A job for each, as no runner's disk holds them all.
        include:
          - { engine: qwen, model: qwen-tts-0.6B, parity: qwen }
          - { engine: qwen, model: qwen-tts-1.7B, parity: qwen }
          - { engine: qwen, model: qwen-tts-design-1.7B, parity: qwen }
          - { engine: qwen_custom_voice, model: qwen-custom-voice-0.6B, parity: qwen }
          - { engine: qwen_custom_voice, model: qwen-custom-voice-1.7B, parity: qwen }
          - { engine: chatterbox, model: chatterbox-tts, parity: chatterbox }
          - { engine: chatterbox_turbo, model: chatterbox-turbo, parity: chatterbox }
          - { engine: tada, model: tada-1b, parity: tada }
          - { engine: tada, model: tada-3b-ml, parity: tada }
          - { engine: luxtts, model: luxtts, parity: luxtts }
          - { engine: kokoro, model: kokoro, parity: "" }
          - { engine: piper, model: piper, parity: "" }
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 180
    env:
      ENGINE: ${{ matrix.engine }}
      MODEL: ${{ matrix.model }}
      PARITY: ${{ matrix.parity }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python scripts/dev.py build
      - id: download
        run: dist/voicebox-server models download "$MODEL"
      - name: The gate
        run: python scripts/dev.py e2e --skip-build --only "$MODEL" --all-languages --check-words --timeout-cached 900
      - name: The contract suite
        if: ${{ !cancelled() && steps.download.outcome == 'success' }}
        run: python scripts/dev.py contract "$ENGINE"
      - name: Parity
        if: ${{ !cancelled() && steps.download.outcome == 'success' && matrix.parity }}
        run: python scripts/dev.py parity "$PARITY" "$MODEL" --real
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate-${{ matrix.model }}
          path: backend/tests/results
          if-no-files-found: ignore
