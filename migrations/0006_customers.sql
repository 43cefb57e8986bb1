-- +goose Up
CREATE TABLE IF NOT EXISTS seckill_customers (
  id            VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL PRIMARY KEY,
  name          VARCHAR(255) NOT NULL,
  phone         VARCHAR(32) NOT NULL, -- E.164
  birth_month   SMALLINT NOT NULL,
  birth_day     SMALLINT NOT NULL,
  timezone      VARCHAR(64) /*! CHARACTER SET binary */ NOT NULL, -- empty for the shop's
  created_at_ms BIGINT NOT NULL, -- a birthday before this was not missed
  last_import   BIGINT NOT NULL, -- finds an id that one file has twice
  CONSTRAINT seckill_customers_by_birthday UNIQUE (birth_month, birth_day, id)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
