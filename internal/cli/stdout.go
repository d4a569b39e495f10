package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
)

// closedPipeStatus is what a shell reports for a process that SIGPIPE ended.
const closedPipeStatus = 141

// stdout is standard output. Once a write has failed the rest of the work is in vain, so it calls fail.
type stdout struct{ fail func(error) }

// outputError is the failure of a write to standard output.
type outputError struct{ error }

func (s stdout) Write(data []byte) (int, error) {
	n, err := os.Stdout.Write(data)
	if err != nil {
		s.fail(outputError{fmt.Errorf("writing to standard output: %w", errors.Unwrap(err))})
	}
	return n, err
}

// closedPipe reports whether the reader of standard output has merely had enough, as head does.
func closedPipe(err error) bool {
	var output outputError
	var code syscall.Errno
	if !errors.As(err, &output) || !errors.As(output.error, &code) {
		return false
	}
	const brokenPipe, noData = 109, 232 // what Windows says in place of EPIPE
	return code == syscall.EPIPE || runtime.GOOS == "windows" && (code == brokenPipe || code == noData)
}
