package migrations

import "context"

// createHistory is a Go step because the databases have no common syntax for a 64-bit auto-increment column.
func createHistory(ctx context.Context, tx Tx) error {
	id := "BIGINT NOT NULL AUTO_INCREMENT"
	if tx.Embedded {
		id = "INTEGER"
	}
	return tx.exec(ctx, `CREATE TABLE IF NOT EXISTS seckill_history (
  id       `+id+` PRIMARY KEY,
  at_ms    BIGINT NOT NULL,
  made_by  VARCHAR(255), -- NULL for the service itself
  action   VARCHAR(64) NOT NULL,
  sale_id  BIGINT,
  sale     VARCHAR(255) /*! CHARACTER SET binary */, -- its name at the time
  sale_key VARCHAR(255) /*! CHARACTER SET binary */, -- that name, folded
  sku      VARCHAR(255) /*! CHARACTER SET binary */,
  item_key VARCHAR(255) /*! CHARACTER SET binary */,
  key_name VARCHAR(64), -- the key that was added or revoked
  changes  MEDIUMBLOB NOT NULL, -- JSON
  CONSTRAINT seckill_history_by_item_in_sale UNIQUE (item_key, sale_id, id)
) /*! ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 */`)
}
