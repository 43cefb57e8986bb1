-- +goose Up
-- A buyer's total in a sale spans items, so no item's version guards it. A batch that counts one
-- locks the sale's row first.
CREATE TABLE IF NOT EXISTS seckill_sales (
  sale VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL PRIMARY KEY
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
