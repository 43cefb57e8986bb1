-- +goose Up
-- Empty as long as older programs can work on the schema. A migration that ends that adds a row with
-- its own number, and programs that lack that migration then refuse to start.
CREATE TABLE IF NOT EXISTS seckill_compatibility (
  least_migration INTEGER NOT NULL PRIMARY KEY
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
