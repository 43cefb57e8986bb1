-- +goose Up
-- At most one row: how far the webhook has come, and why it last failed.
CREATE TABLE IF NOT EXISTS seckill_webhook (
  id           SMALLINT NOT NULL PRIMARY KEY,
  delivered    VARCHAR(64) NOT NULL, -- a cursor
  last_error   VARCHAR(255) NOT NULL,
  failed_at_ms BIGINT
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
