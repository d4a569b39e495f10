package store

import "os"

// ScratchFile is a file that goes when it is closed and, except on Windows, even if the process is killed.
type ScratchFile struct{ *os.File }

// Scratch makes one in the folder dir, or the system's if that is "".
func Scratch(dir string) (*ScratchFile, error) {
	file, err := os.CreateTemp(dir, "kith-*.tmp")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	return &ScratchFile{file}, nil
}

// Close discards the file.
func (s *ScratchFile) Close() {
	_ = s.File.Close()
	_ = os.Remove(s.Name()) // For Windows, which removes no open file.
}
