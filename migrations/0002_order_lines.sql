-- +goose Up
-- An order is its lines, so the usual order of one item costs one row. What belongs to the whole
-- order is repeated on each line, except the idempotency key, which only line 0 has.
CREATE TABLE IF NOT EXISTS seckill_order_lines (
  order_id        BINARY(16) NOT NULL, -- a ULID
  line            SMALLINT NOT NULL,
  sku             VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL,
  quantity        INTEGER NOT NULL,
  sale            VARCHAR(255) /*! CHARACTER SET binary */,
  buyer           VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL,
  idempotency_key VARCHAR(255) /*! CHARACTER SET binary */,
  status          VARCHAR(9) /*! CHARACTER SET binary */ NOT NULL,
  hold_seconds    INTEGER, -- as first asked for, to compare a retry with
  created_at_ms   BIGINT NOT NULL,
  expires_at_ms   BIGINT, -- the last deadline that the order had
  due_at_ms       BIGINT, -- the same, but only while it is held
  PRIMARY KEY (order_id, line),
  CONSTRAINT seckill_lines_by_buyer UNIQUE (buyer, idempotency_key),
  CONSTRAINT seckill_lines_by_sku UNIQUE (sku, order_id),
  CONSTRAINT seckill_lines_by_sale UNIQUE (sale, order_id, line),
  CONSTRAINT seckill_lines_by_status UNIQUE (status, due_at_ms, order_id, line),
  CONSTRAINT seckill_quantity_positive CHECK (quantity > 0)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
