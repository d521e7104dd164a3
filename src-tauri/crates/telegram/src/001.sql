-- A person's id is also the id of their private chat with the bot.
CREATE TABLE telegram_people (
    bot_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    name TEXT NOT NULL,
    username TEXT,
    paired_at INTEGER NOT NULL,
    PRIMARY KEY (bot_id, id)
) STRICT;

-- One row for each message that shows a card. It holds none of the card's text.
CREATE TABLE telegram_messages (
    -- What the message's buttons carry.
    key TEXT PRIMARY KEY,
    bot_id INTEGER NOT NULL,
    chat_id INTEGER NOT NULL,
    -- NULL from before the message is sent until Telegram, or a tap on it, gives its id.
    message_id INTEGER,
    request_id TEXT NOT NULL,
    -- Digests of the plan that the buttons decide, and of what the message shows now.
    version TEXT NOT NULL,
    shown TEXT NOT NULL,
    -- Its buttons decide nothing, whatever the message still shows.
    is_void INTEGER NOT NULL DEFAULT 0,
    -- When it had its last edit.
    closed_at INTEGER
) STRICT;
