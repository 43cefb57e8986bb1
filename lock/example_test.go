package lock_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"example.com/seckill/lock"
	"example.com/seckill/lock/memlock"
)

func Example() {
	// For a real server: driver, err := redislock.Open("redis://127.0.0.1:6379")
	locker := lock.New(memlock.New())
	defer locker.Close()

	err := locker.Do(context.Background(), "invoice:42", func(ctx context.Context) error {
		_, err := locker.TryLock(context.Background(), "invoice:42")
		fmt.Println("busy for others:", errors.Is(err, lock.ErrBusy))

		return locker.Do(ctx, "invoice:42", func(context.Context) error {
			fmt.Println("the owner re-enters")
			return nil
		})
	})
	fmt.Println("error:", err)
	// Output:
	// busy for others: true
	// the owner re-enters
	// error: <nil>
}

func ExampleLease_Context() {
	server := memlock.New()
	locker := lock.New(server)
	defer locker.Close()

	lease, err := locker.Lock(context.Background(), "report", lock.WithWait(time.Second))
	if err != nil {
		log.Print(err)
		return
	}
	defer func() { _ = lease.Release() }()

	server.Revoke("report")
	<-lease.Context().Done()
	fmt.Println(context.Cause(lease.Context()))
	// Output: lock "report": lock was lost
}

func ExampleLocker_LockAll() {
	locker := lock.New(memlock.New())
	defer locker.Close()

	lease, err := locker.LockAll(context.Background(), []string{"account:bob", "account:ada"})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println("both accounts are locked")
	fmt.Println("release:", lease.Release())
	// Output:
	// both accounts are locked
	// release: <nil>
}

func ExampleWrap() {
	locker := lock.New(memlock.New())
	defer locker.Close()

	type reset struct{ Email string }
	sendReset := lock.Wrap(lock.Spec[reset]{
		Locker: locker,
		Name:   "password-reset",
		Key:    func(request reset) []string { return []string{request.Email} },
		TTL:    time.Minute,
		Wait:   lock.NoWait,
		Keep:   true,
		OnBusy: func(context.Context, reset) error { return errors.New("one mail a minute") },
	}, func(_ context.Context, request reset) (string, error) {
		return "sent to " + request.Email, nil
	})

	fmt.Println(sendReset(context.Background(), reset{Email: "ada@x.example"}))
	_, err := sendReset(context.Background(), reset{Email: "ada@x.example"})
	fmt.Println(err)
	// Output:
	// sent to ada@x.example <nil>
	// one mail a minute
}

func ExampleWithSlots() {
	locker := lock.New(memlock.New())
	defer locker.Close()

	for range 3 {
		lease, err := locker.TryLock(context.Background(), "payment-api", lock.WithSlots(2))
		if err != nil {
			fmt.Println(err)
			continue
		}
		defer func() { _ = lease.Release() }()
		fmt.Println("calling")
	}
	// Output:
	// calling
	// calling
	// lock "payment-api": lock is busy
}

func ExampleLocker_Lead() {
	server := memlock.New()
	locker := lock.New(server)
	defer locker.Close()
	ctx, shutDown := context.WithCancel(context.Background())
	defer shutDown()

	// The first leadership ends with the loss of the lock, and the second with the shutdown.
	interruptions := []func(){func() { server.Revoke("mailer") }, shutDown}
	err := locker.Lead(ctx, "mailer", func(ctx context.Context) {
		fmt.Println("leading")
		interruptions[0]()
		interruptions = interruptions[1:]
		<-ctx.Done()
		fmt.Println("stopping:", context.Cause(ctx))
	})
	fmt.Println(err)
	// Output:
	// leading
	// stopping: lock "mailer": lock was lost
	// leading
	// stopping: context canceled
	// lock "mailer": context canceled
}

func ExampleWithObserver() {
	locker := lock.New(memlock.New(), lock.WithObserver(func(_ context.Context, event lock.Event) {
		fmt.Println(event.Key, event.Kind)
	}))
	defer locker.Close()

	_ = locker.Do(context.Background(), "invoice:42", func(context.Context) error { return nil })
	// Output:
	// invoice:42 waiting
	// invoice:42 granted
	// invoice:42 released
}
