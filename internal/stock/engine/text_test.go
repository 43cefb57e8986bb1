package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/rules"
)

// Every database must return accepted text unchanged. Otherwise one unusual name could fail a whole batch,
// or match the name of another buyer.
func TestAnyAcceptedTextIsStoredExactly(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		instance := startEngine(t, engine.Config{Store: db.OpenStore(t)})
		texts := rapid.OneOf(rapid.String(), rapid.StringMatching(`['"\\?%_;0-9e. 👟-]{1,70}`))
		rapid.Check(t, func(t *rapid.T) {
			sku := texts.Draw(t, "sku")
			buyer := texts.Draw(t, "buyer")
			key := texts.Draw(t, "key")

			created, err := instance.execute(rules.CreateItem(sku, 1000, stock.Edit{Name: stock.SetTo(buyer)}))
			if isInvalidError(err) || errors.Is(err, stock.ErrItemExists) {
				return
			}
			require.NoError(t, err)
			stored, err := instance.execute(rules.ReadItem(sku))
			require.NoError(t, err)
			require.Equal(t, strings.TrimSpace(buyer), stored.Item.Name)
			require.Equal(t, created.Item.SKU, stored.Item.SKU)

			purchased, err := instance.execute(newOrderWithKey(buyer, sku, key))
			if isInvalidError(err) || errors.Is(err, stock.ErrKeyMismatch) {
				return
			}
			require.NoError(t, err)
			stored, err = instance.execute(rules.ReadOrder(purchased.Order.ID.String()))
			require.NoError(t, err)
			require.Equal(t, purchased.Order, stored.Order)
		})
	})
}

func isInvalidError(err error) bool { return errors.As(err, new(*stock.InvalidError)) }

func TestBuyersMatchExactlyExceptEmailAddresses(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		instance := startEngine(t, engine.Config{Store: db.OpenStore(t)})
		instance.createItem("item", 100)
		for _, request := range []struct {
			buyer    string
			key      string
			isReplay bool
		}{
			{buyer: "ada", key: "k"},
			{buyer: " ada ", key: "k", isReplay: true},
			{buyer: "Ada", key: "k"},
			{buyer: "adà", key: "k"},
			{buyer: "ada", key: "K"},
			{buyer: "7", key: "k"},
			{buyer: "007", key: "k"},
			{buyer: "7.0", key: "k"},
			{buyer: "a@x.example", key: "k"},
			{buyer: " A@X.example", key: "k", isReplay: true},
			{buyer: "ada"},
			{buyer: "ada"},
		} {
			result := instance.mustExecute(newOrderWithKey(request.buyer, "item", request.key))
			assert.Equal(t, request.isReplay, result.Replayed, "buyer %q, key %q", request.buyer, request.key)
		}
	})
}
