-- +goose Up
CREATE INDEX seckill_items_by_sale ON seckill_items (sale, item_key);
