-- +goose Up
-- Numbers that get no greeting, whichever customer has them.
CREATE TABLE IF NOT EXISTS seckill_opt_outs (
  phone         VARCHAR(32) NOT NULL PRIMARY KEY, -- E.164
  created_at_ms BIGINT NOT NULL
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
