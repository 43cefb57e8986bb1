-- +goose Up
-- At most one row: the strategy that all instances were switched to, and the setting that it
-- overrides. An instance that starts with another setting deletes it.
CREATE TABLE IF NOT EXISTS seckill_strategy (
  id             SMALLINT NOT NULL PRIMARY KEY,
  strategy       VARCHAR(32) NOT NULL,
  configured     VARCHAR(32) NOT NULL,
  switched_at_ms BIGINT NOT NULL,
  CONSTRAINT seckill_strategy_one_row CHECK (id = 1)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
