-- +goose Up
-- Restocks and write-offs. An item's total is its first stock plus these.
CREATE TABLE IF NOT EXISTS seckill_adjustments (
  id              BINARY(16) NOT NULL PRIMARY KEY, -- a ULID
  sku             VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL,
  delta           BIGINT NOT NULL,
  reason          VARCHAR(255) NOT NULL,
  idempotency_key VARCHAR(255) /*! CHARACTER SET binary */,
  created_at_ms   BIGINT NOT NULL,
  CONSTRAINT seckill_adjustments_by_sku UNIQUE (sku, idempotency_key)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
