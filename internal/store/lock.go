package store

import (
	"context"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits until no other process holds the lock beside path, trying at the given interval.
// The lock's file is never removed, or two processes could each lock a file of its name.
func Lock(ctx context.Context, path string, retry time.Duration) (*flock.Flock, error) {
	lock := flock.New(path+".lock", flock.SetPermissions(0o666))
	_, err := lock.TryLockContext(ctx, retry)
	return lock, err
}
