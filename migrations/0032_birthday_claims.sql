-- +goose Up
-- Its key stops a second greeting to one number for one birthday. A row is kept for three days.
CREATE TABLE IF NOT EXISTS seckill_birthday_claims (
  birthday      BINARY(16) NOT NULL PRIMARY KEY, -- a digest of the number and the date
  customer_id   VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL, -- empty once the customer is removed
  created_at_ms BIGINT NOT NULL,
  CONSTRAINT seckill_claims_by_customer UNIQUE (customer_id, birthday),
  CONSTRAINT seckill_claims_by_age UNIQUE (created_at_ms, birthday)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
