package cli

import (
	"errors"
	"io/fs"
	"os"
	"testing"
)

func TestAClosedPipeIsKnownOnAnySystem(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	if _, err = writer.WriteString("unread"); !closedPipe(outputError{errors.Unwrap(err)}) {
		t.Errorf("%v is not taken for a closed pipe", err)
	}
	if closedPipe(err) || closedPipe(outputError{fs.ErrPermission}) {
		t.Error("another failure is taken for a closed standard output")
	}
}
