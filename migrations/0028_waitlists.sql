-- +goose Up
-- Those parts of an item's waitlist that queries search by. Only items that have had a line have a row.
CREATE TABLE IF NOT EXISTS seckill_waitlists (
  item_key  VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL PRIMARY KEY,
  id        BIGINT NOT NULL, -- an order that waits under another id counts as cancelled
  waiting   BIGINT NOT NULL,
  due_at_ms BIGINT -- when the line needs tending
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
