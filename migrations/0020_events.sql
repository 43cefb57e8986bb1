-- +goose Up
-- Each row is a run of events, stored in the commit that made them. Commits do not become visible in
-- the order of their ids, so a row gets its place in the feed afterwards.
CREATE TABLE IF NOT EXISTS seckill_events (
  id    /*! BIGINT NOT NULL AUTO_INCREMENT */ PRIMARY KEY, -- SQLite leaves it NULL, and has its rowid
  place BIGINT, -- 1, 2, 3 without gaps
  tag   BIGINT NOT NULL, -- random; tells this row from the one in its place after a restore
  at_ms BIGINT NOT NULL,
  size  INTEGER NOT NULL,
  body  MEDIUMBLOB, -- JSON; NULL in the last row that was removed
  CONSTRAINT seckill_events_by_place UNIQUE (place)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
