package history

import "context"

type callerKey struct{}

// WithCaller returns a context whose changes are attributed to name.
func WithCaller(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, callerKey{}, name)
}

// CallerFromContext returns the name from [WithCaller], or "" for the service's own background work.
func CallerFromContext(ctx context.Context) string {
	name, _ := ctx.Value(callerKey{}).(string)
	return name
}
