-- +goose Up
-- The idempotency keys of returns, each with a digest of its request.
CREATE TABLE IF NOT EXISTS seckill_returns (
  order_id        BINARY(16) NOT NULL,
  idempotency_key VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL,
  request         BINARY(16) NOT NULL,
  PRIMARY KEY (order_id, idempotency_key)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
