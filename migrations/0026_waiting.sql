-- +goose Up
-- The orders that are stored as waiting. They have a table of their own, so that other orders cost no index entry.
CREATE TABLE IF NOT EXISTS seckill_waiting (
  waitlist BIGINT NOT NULL,
  place    BIGINT NOT NULL,
  quantity INTEGER NOT NULL,
  order_id BINARY(16) NOT NULL,
  PRIMARY KEY (waitlist, place)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
