-- +goose Up
CREATE INDEX seckill_waitlists_by_id ON seckill_waitlists (id);
