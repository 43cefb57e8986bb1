-- +goose Up
-- The shop's own number for an order. It has a table of its own, so that an order without one costs no index entry.
CREATE TABLE IF NOT EXISTS seckill_references (
  order_id  BINARY(16) NOT NULL PRIMARY KEY,
  reference VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL,
  CONSTRAINT seckill_references_by_text UNIQUE (reference, order_id)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
