"""The database's schema. Version n is the result of the first n scripts: only ever append."""

MIGRATIONS = (
    """
    CREATE TABLE profiles (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        description TEXT,
        language TEXT NOT NULL,
        voice_type TEXT NOT NULL,
        preset_engine TEXT,
        preset_voice_id TEXT,
        design_prompt TEXT,
        default_engine TEXT,
        personality TEXT,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL,
        -- A deleted profile keeps its name for as long as generations refer to it.
        deleted INTEGER NOT NULL DEFAULT 0
    );
    CREATE UNIQUE INDEX profiles_by_name ON profiles (name) WHERE NOT deleted;

    CREATE TABLE samples (
        id TEXT PRIMARY KEY,
        profile_id TEXT NOT NULL REFERENCES profiles (id),
        audio_path TEXT NOT NULL,
        reference_text TEXT NOT NULL,
        created_at TEXT NOT NULL
    );
    CREATE INDEX samples_by_profile ON samples (profile_id);

    CREATE TABLE generations (
        id TEXT PRIMARY KEY,
        profile_id TEXT NOT NULL REFERENCES profiles (id),
        status TEXT NOT NULL,
        error TEXT,
        audio_path TEXT NOT NULL DEFAULT '',
        duration REAL NOT NULL DEFAULT 0,
        is_favorited INTEGER NOT NULL DEFAULT 0,
        source TEXT NOT NULL DEFAULT 'manual',
        created_at TEXT NOT NULL,
        -- JSON: every other choice that a retry must repeat.
        settings TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX generations_by_profile ON generations (profile_id, created_at);
    CREATE INDEX generations_by_time ON generations (created_at);
    """,
    """
    CREATE TABLE pronunciations (
        id TEXT PRIMARY KEY,
        word TEXT NOT NULL,
        spoken TEXT NOT NULL,
        language TEXT,
        match_case INTEGER NOT NULL,
        -- The word as it is compared, and its language: what makes two entries the same.
        identity TEXT NOT NULL UNIQUE
    );
    """,
    """
    ALTER TABLE generations ADD started INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX unfinished_generations ON generations (created_at)
        WHERE status NOT IN ('completed', 'failed');
    CREATE TABLE loose_files (path TEXT PRIMARY KEY);
    """,
    """
    ALTER TABLE profiles ADD avatar_path TEXT;
    ALTER TABLE profiles ADD effects_chain TEXT;

    CREATE TABLE versions (
        id TEXT PRIMARY KEY,
        generation_id TEXT NOT NULL REFERENCES generations (id) ON DELETE CASCADE,
        label TEXT NOT NULL,
        audio_path TEXT NOT NULL,
        duration REAL NOT NULL,
        effects_chain TEXT,
        source_version_id TEXT REFERENCES versions (id) ON DELETE SET NULL,
        created_at TEXT NOT NULL
    );
    CREATE INDEX versions_by_generation ON versions (generation_id);
    CREATE INDEX versions_by_source ON versions (source_version_id);
    -- The generation's audio_path and duration are this version's.
    ALTER TABLE generations ADD active_version_id TEXT;
    -- The id of the version that its job makes. Null is the generation's own, for its first.
    ALTER TABLE generations ADD take_id TEXT;
    INSERT INTO versions SELECT id, id, 'original', audio_path, duration, NULL, NULL, created_at
        FROM generations WHERE status = 'completed';
    UPDATE generations SET active_version_id = id WHERE status = 'completed';

    -- Each text has two marks added, so that its last characters start trigrams too.
    CREATE VIRTUAL TABLE generation_texts USING fts5 (
        text, content = '', tokenize = trigram, columnsize = 0
    );
    CREATE VIRTUAL TABLE trigrams USING fts5vocab (generation_texts, row);
    INSERT INTO generation_texts (rowid, text) SELECT rowid, text || char(3, 3) FROM generations;
    CREATE TRIGGER index_text AFTER INSERT ON generations BEGIN
        INSERT INTO generation_texts (rowid, text) VALUES (new.rowid, new.text || char(3, 3));
    END;
    CREATE TRIGGER forget_text AFTER DELETE ON generations BEGIN
        INSERT INTO generation_texts (generation_texts, rowid, text)
            VALUES ('delete', old.rowid, old.text || char(3, 3));
    END;

    CREATE TABLE stories (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        description TEXT,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL
    );
    CREATE TABLE story_items (
        id TEXT PRIMARY KEY,
        story_id TEXT NOT NULL REFERENCES stories (id) ON DELETE CASCADE,
        generation_id TEXT NOT NULL REFERENCES generations (id) ON DELETE CASCADE,
        version_id TEXT REFERENCES versions (id) ON DELETE SET NULL,
        start_time_ms INTEGER NOT NULL,
        track INTEGER NOT NULL DEFAULT 0,
        trim_start_ms INTEGER NOT NULL DEFAULT 0,
        trim_end_ms INTEGER NOT NULL DEFAULT 0,
        volume REAL NOT NULL DEFAULT 1,
        created_at TEXT NOT NULL
    );
    CREATE INDEX items_by_story ON story_items (story_id);
    CREATE INDEX items_by_generation ON story_items (generation_id);
    CREATE INDEX items_by_version ON story_items (version_id);

    CREATE TABLE effect_presets (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        description TEXT,
        effects_chain TEXT NOT NULL,
        created_at TEXT NOT NULL
    );

    CREATE TABLE channels (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        is_default INTEGER NOT NULL DEFAULT 0,
        device_ids TEXT NOT NULL,
        created_at TEXT NOT NULL
    );
    INSERT INTO channels VALUES (
        '3f0c1d52-7b6e-4c1a-9a54-d1e0c8b7a601', 'Default', 1, '[]',
        strftime('%Y-%m-%dT%H:%M:%f000', 'now')
    );
    CREATE TABLE channel_voices (
        channel_id TEXT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
        profile_id TEXT NOT NULL REFERENCES profiles (id),
        PRIMARY KEY (channel_id, profile_id)
    );

    CREATE TABLE captures (
        id TEXT PRIMARY KEY,
        audio_path TEXT NOT NULL,
        source TEXT NOT NULL,
        language TEXT,
        duration_ms INTEGER,
        transcript_raw TEXT NOT NULL DEFAULT '',
        transcript_refined TEXT,
        stt_model TEXT,
        llm_model TEXT,
        refinement_flags TEXT,
        created_at TEXT NOT NULL
    );
    CREATE INDEX captures_by_time ON captures (created_at);

    CREATE TABLE bindings (
        client_id TEXT PRIMARY KEY,
        label TEXT,
        profile_id TEXT REFERENCES profiles (id),
        default_engine TEXT,
        default_personality INTEGER NOT NULL DEFAULT 0,
        last_seen_at TEXT,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL
    );

    -- Only those that were set, each as JSON.
    CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    -- The other programs' databases that have been read in.
    CREATE TABLE imports (file TEXT PRIMARY KEY, created_at TEXT NOT NULL);
    """,
)
