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
)
