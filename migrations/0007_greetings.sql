-- +goose Up
-- The primary key, not a lock, is what stops a second greeting in one year.
CREATE TABLE IF NOT EXISTS seckill_greetings (
  customer_id   VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL,
  year          SMALLINT NOT NULL,
  status        VARCHAR(16) /*! CHARACTER SET binary */ NOT NULL,
  attempts      INTEGER NOT NULL,
  detail        VARCHAR(255) NOT NULL,
  retry_at_ms   BIGINT NOT NULL, -- the gateway is to be left alone until then
  updated_at_ms BIGINT NOT NULL,
  PRIMARY KEY (customer_id, year),
  CONSTRAINT seckill_greetings_by_status UNIQUE (year, status, customer_id)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
