-- +goose Up
-- The first spelling of each sale's name. Its key decides between two that are made at the same moment.
CREATE TABLE IF NOT EXISTS seckill_sale_names (
  name_key BINARY(16) NOT NULL PRIMARY KEY, -- a digest of the name, composed and case folded
  sale     VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
