-- +goose Up
CREATE INDEX seckill_waiting_by_quantity ON seckill_waiting (waitlist, quantity, place);
