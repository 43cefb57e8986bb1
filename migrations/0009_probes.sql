-- +goose Up
-- One row, which the readiness probe changes to see that the database still commits.
CREATE TABLE IF NOT EXISTS seckill_probes (
  id     SMALLINT NOT NULL PRIMARY KEY,
  writes BIGINT NOT NULL
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
