"""The versions of the index's file."""

from trotline.storage.database import Schema

_VERSION_1 = (
    """CREATE TABLE hosts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, origin TEXT NOT NULL,
        policy TEXT NOT NULL DEFAULT '', used_at REAL NOT NULL DEFAULT 0,
        addresses INTEGER NOT NULL DEFAULT 0, pieces INTEGER NOT NULL DEFAULT 0,
        terms INTEGER NOT NULL DEFAULT 0, languages TEXT NOT NULL DEFAULT '', UNIQUE (owner, origin)
    )""",
    """CREATE TABLE folders (
        host INTEGER NOT NULL, folder TEXT NOT NULL, listed_at REAL NOT NULL DEFAULT 0,
        PRIMARY KEY (host, folder)
    )""",
    """CREATE TABLE aliases (
        owner TEXT NOT NULL, url TEXT NOT NULL, host INTEGER NOT NULL, folder TEXT NOT NULL,
        PRIMARY KEY (owner, url)
    )""",
    """CREATE TABLE listings (
        host INTEGER NOT NULL, folder TEXT NOT NULL, url TEXT NOT NULL, done INTEGER NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (host, folder, url)
    )""",
    """CREATE TABLE pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, host INTEGER NOT NULL, path TEXT NOT NULL,
        state TEXT NOT NULL, due REAL NOT NULL DEFAULT 0, title TEXT NOT NULL DEFAULT '',
        depth INTEGER NOT NULL, series INTEGER NOT NULL DEFAULT 0, lastmod TEXT NOT NULL DEFAULT '',
        read_lastmod TEXT NOT NULL DEFAULT '',
        validators TEXT NOT NULL DEFAULT '{}', fetched_at REAL NOT NULL DEFAULT 0,
        fresh_until REAL NOT NULL DEFAULT 0, failures INTEGER NOT NULL DEFAULT 0,
        problem TEXT NOT NULL DEFAULT '', digest TEXT, rough_digest TEXT, UNIQUE (host, path)
    )""",
    "CREATE INDEX pages_by_state ON pages (host, state, path, due, problem)",
    "CREATE INDEX pages_by_depth ON pages (host, state, depth)",
    "CREATE INDEX pages_by_digest ON pages (host, digest) WHERE digest IS NOT NULL",
    "CREATE INDEX pages_by_rough_digest ON pages (host, rough_digest) WHERE rough_digest IS NOT NULL",
    """CREATE TABLE pieces (
        id INTEGER PRIMARY KEY, anchor TEXT NOT NULL, section TEXT NOT NULL, text TEXT NOT NULL,
        terms INTEGER NOT NULL
    )""",
    """CREATE TABLE vectors (
        page INTEGER PRIMARY KEY, host INTEGER NOT NULL, model TEXT NOT NULL DEFAULT '', signs BLOB,
        vector BLOB, summary TEXT NOT NULL
    )""",
    "CREATE INDEX vectors_by_model ON vectors (host, model, signs)",
)
_VERSION_2 = (
    "ALTER TABLE folders ADD COLUMN keeps_all INTEGER NOT NULL DEFAULT 0",
    "UPDATE folders SET keeps_all = 1 WHERE host IN (SELECT id FROM hosts WHERE policy = 'typed')",
    "ALTER TABLE pages ADD COLUMN headers TEXT NOT NULL DEFAULT '{}'",
    "ALTER TABLE pages ADD COLUMN is_private INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE pages ADD COLUMN asked_at REAL NOT NULL DEFAULT 0",
    # The first format may have guessed a page's lifetime, and kept validators that could not be believed.
    "UPDATE pages SET asked_at = fetched_at, fresh_until = 0, validators = '{}'",
    "CREATE INDEX pages_by_check ON pages (host, state, fetched_at)",
    "CREATE INDEX pages_by_turn ON pages (host, asked_at)",
    "CREATE INDEX pages_by_failure ON pages (host, path) WHERE failures > 0",
)
# A piece has its typed leaves here. One that was stored before has only its text, which is Markdown.
_VERSION_3 = ("ALTER TABLE pieces ADD COLUMN leaves BLOB",)
_VERSION_4 = (
    "ALTER TABLE pages ADD COLUMN kin TEXT",
    "ALTER TABLE pages ADD COLUMN is_hub INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE listings ADD COLUMN is_guess INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE listings ADD COLUMN is_feed INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE pages ADD COLUMN edition TEXT",
    "ALTER TABLE pages ADD COLUMN copy_of INTEGER",
    "CREATE INDEX pages_by_original ON pages (copy_of) WHERE copy_of IS NOT NULL",
    "CREATE INDEX pages_by_kin ON pages (host, kin, state) WHERE kin IS NOT NULL",
    "CREATE INDEX pages_by_hub ON pages (host, depth, asked_at) WHERE is_hub",
    """CREATE TABLE parameters (
        host INTEGER NOT NULL, name TEXT NOT NULL, matters INTEGER NOT NULL, bare TEXT NOT NULL,
        field TEXT NOT NULL, PRIMARY KEY (host, name, matters, bare, field)
    ) WITHOUT ROWID""",
    "CREATE TABLE links (page INTEGER PRIMARY KEY, host INTEGER NOT NULL, targets BLOB NOT NULL)",
    """CREATE TABLE claims (
        host INTEGER NOT NULL, address TEXT NOT NULL, holder TEXT NOT NULL, until REAL NOT NULL,
        PRIMARY KEY (host, address)
    ) WITHOUT ROWID""",
    """CREATE TABLE packages (
        owner TEXT NOT NULL, purl TEXT NOT NULL, host INTEGER NOT NULL, folder TEXT NOT NULL,
        record BLOB NOT NULL, PRIMARY KEY (owner, purl)
    )""",
    """CREATE TRIGGER packages_go AFTER DELETE ON folders
       BEGIN DELETE FROM packages WHERE host = old.host AND folder = old.folder; END""",
    # More is now kept of a page, and more of its links. What is there is searched until it is read again,
    # which no validator, date or digest may spare it.
    """UPDATE pages SET due = 0, fresh_until = 0, validators = '{}', read_lastmod = '', series = 0,
           digest = iif(digest IS NULL, NULL, 'outdated ' || id), rough_digest = NULL
       WHERE state != 'left'""",
    # Nothing says which page these are copies of, or whether it is in the same site.
    "UPDATE pages SET state = 'new', problem = '' WHERE problem = 'copy'",
    "UPDATE folders SET listed_at = min(listed_at, 1)",
)
SCHEMA = Schema(b"TROS", migrations=(_VERSION_1, _VERSION_2, _VERSION_3, _VERSION_4), rebuildable=True)
