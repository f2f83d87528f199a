from voicebox.nn.mkl import use_avx2_on_amd

use_avx2_on_amd()
