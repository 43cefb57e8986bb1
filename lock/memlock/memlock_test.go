package memlock_test

import (
	"os"
	"testing"

	"example.com/seckill/internal/testmain"
	"example.com/seckill/lock/locktest"
	"example.com/seckill/lock/memlock"
)

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }

func TestConformance(t *testing.T) {
	driver := memlock.New()
	locktest.Run(t, locktest.Backend{
		Connect: func(*testing.T) locktest.Client { return locktest.Client{Driver: driver} },
		Revoke:  func(_ *testing.T, key string) { driver.Revoke(key) },
	})
}
