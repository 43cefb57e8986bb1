-- +goose Up
-- Every write of stock checks and raises the version of each item it concerns.
CREATE TABLE IF NOT EXISTS seckill_items (
  item_key        VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL PRIMARY KEY, -- the SKU, case folded
  sku             VARCHAR(255) /*! CHARACTER SET binary */ NOT NULL,
  name            VARCHAR(255) NOT NULL,
  first_stock     BIGINT NOT NULL,
  total           BIGINT NOT NULL,
  available       BIGINT NOT NULL,
  held            BIGINT NOT NULL,
  sold            BIGINT NOT NULL,
  sale            VARCHAR(255) /*! CHARACTER SET binary */,
  per_buyer_limit BIGINT,
  starts_at_ms    BIGINT,
  ends_at_ms      BIGINT,
  paused          BOOLEAN NOT NULL DEFAULT FALSE,
  created_at_ms   BIGINT NOT NULL,
  version         BIGINT NOT NULL,
  CONSTRAINT seckill_counts_not_negative CHECK (available >= 0 AND held >= 0 AND sold >= 0),
  CONSTRAINT seckill_counts_add_up CHECK (total = available + held + sold),
  CONSTRAINT seckill_version_positive CHECK (version > 0)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */;
