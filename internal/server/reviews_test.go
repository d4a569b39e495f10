package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"kith"
)

func verdictOn(f kith.Fact, verdict string) string {
	return fmt.Sprintf(`{"head":%q,"relation":%q,"tail":%q,"verdict":%q,"confidence":0.25}`, f.Head, f.Relation, f.Tail, verdict)
}

func TestReviewsLeaveTheQueueAndSurviveARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reviews.jsonl")
	s := startOn(t, model, path, Options{})
	queue := s.finish("POST /v1/suggestions", `{"k":4}`)
	found := queue.Findings
	for i, verdict := range []string{accepted, rejected, accepted} {
		s.expect(200, "POST /v1/reviews", verdictOn(found[i].Fact, verdict))
	}
	s.expect(200, "POST /v1/reviews", verdictOn(found[2].Fact, open))
	rest := s.finish("POST /v1/suggestions", `{"k":2}`)
	same(t, rest.Findings, found[2:])
	same(t, rest.Count, queue.Count-2)
	same(t, s.stop(), nil)

	s = startOn(t, model, path, Options{})
	list := call[reviewList](s, "GET /v1/reviews?verdict=rejected", "")
	if list.Accepted != 1 || list.Rejected != 1 || len(list.Reviews) != 1 {
		t.Fatalf("after a restart: %+v", list)
	}
	same(t, list.Reviews[0].Fact, found[1].Fact)
	same(t, call[reviewList](s, "GET /v1/reviews?entity=nonesuch", "").Reviews, []review{})
	same(t, call[kith.Finding](s, "GET /v1/accepted?format=jsonl", ""), kith.Finding{Fact: found[0].Fact, Confidence: 0.25})
	for format, about := range formats {
		r := s.expect(200, "GET /v1/accepted?format="+string(format), "")
		if !strings.Contains(r.text, found[0].Relation) || !strings.HasSuffix(r.header.Get("Content-Disposition"), "."+about.extension) {
			t.Errorf("%s: %v", format, r)
		}
	}
}

func TestReviewsOutliveTheirModel(t *testing.T) {
	dir := t.TempDir()
	data, out := filepath.Join(dir, "facts.tsv"), filepath.Join(dir, "model")
	serve := func(facts string) site {
		same(t, os.WriteFile(data, []byte(facts), 0o644), nil)
		must(kith.Train(t.Context(), []string{data}, out, kith.TrainOptions{Recipe: kith.Recipe{Steps: 1}, Overwrite: true}))
		m := must(kith.Open(out, kith.Hardware{}))
		s := startOn(t, m, filepath.Join(out, "reviews.jsonl"), Options{})
		stop := s.stop
		s.stop = func() error {
			defer m.Close()
			return stop()
		}
		return s
	}
	fact := kith.Fact{Head: "=1+1", Relation: "is", Tail: "<b>bold</b>"}
	s := serve(markup)
	s.expect(200, "POST /v1/reviews", verdictOn(fact, accepted))
	same(t, s.stop(), nil)

	s = serve(markup + "=1+1\tis\t<b>bold</b>\n")
	same(t, call[kith.Finding](s, "GET /v1/accepted?format=jsonl", "").Known, true)
	same(t, s.stop(), nil)

	s = serve("oak\tis\ttree\nrose\tis\tshrub\n")
	if text := s.expect(200, "GET /v1/accepted", "").text; !strings.Contains(text, "\n'=1+1,is,<b>bold</b>,") {
		t.Errorf("the download is %q", text)
	}
	s.expect(200, "POST /v1/reviews", verdictOn(fact, open))
	same(t, call[reviewList](s, "GET /v1/reviews", "").Accepted, 0)
	same(t, s.stop(), nil)
}

func accept(r *Reviews, head string) error {
	return r.add(context.Background(), review{Fact: kith.Fact{Head: head, Relation: "r", Tail: "t"}, Verdict: accepted})
}

func heads(path string) (all []string) {
	for _, v := range must(must(OpenReviews(path)).all()) {
		all = append(all, v.Head)
	}
	return all
}

func TestACrashLosesOnlyTheLineUnderWay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reviews.jsonl")
	r := must(OpenReviews(path))
	same(t, accept(r, "a"), nil)
	first := len(must(os.ReadFile(path)))
	same(t, accept(r, "b"), nil)
	data := string(must(os.ReadFile(path)))
	for content, want := range map[string][]string{
		data[:first+1]:               {"a", "c"},
		data[:first+40]:              {"a", "c"},
		data[:len(data)-2]:           {"a", "c"},
		data[:first+40] + "\x00\x00": {"a", "c"},
		data + "\x00\x00":            {"a", "b", "c"},
		data[:len(data)-1]:           {"a", "b", "c"},
		"\ufeff" + strings.ReplaceAll(data, "\n", "\r\n\r\n"): {"a", "b", "c"},
	} {
		same(t, errors.Join(os.WriteFile(path, []byte(content), 0o644), os.WriteFile(r.countPath(), []byte("1"), 0o644)), nil)
		same(t, accept(must(OpenReviews(path)), "c"), nil)
		same(t, heads(path), want)
	}
}

func TestDamageIsNeverTakenForOtherVerdicts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reviews.jsonl")
	r := must(OpenReviews(path))
	same(t, errors.Join(accept(r, "a"), accept(r, "b")), nil)
	whole, want := must(os.ReadFile(path)), must(r.all())
	for i := range whole {
		damaged := [][]byte{whole[:i]}
		for _, bits := range []byte{0x01, 0x20, 0xff, whole[i]} {
			damaged = append(damaged, slices.Concat(whole[:i], []byte{whole[i] ^ bits}, whole[i+1:]))
		}
		for _, content := range damaged {
			same(t, os.WriteFile(path, content, 0o644), nil)
			if opened, err := OpenReviews(path); err == nil {
				same(t, must(opened.all()), want)
			} else if !strings.Contains(err.Error(), path) {
				t.Errorf("%q: %v", content, err)
			}
		}
	}
	same(t, os.Remove(path), nil) // which starts afresh
	same(t, accept(r, "c"), nil)
	same(t, heads(path), []string{"c"})
}

func TestWhoeverMayReadTheLogMayCopyItsFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reviews.jsonl")
	same(t, accept(must(OpenReviews(path)), "a"), nil)
	for _, name := range []string{path + ".lock", path + ".count"} {
		same(t, must(os.Stat(name)).Mode()&0o444, must(os.Stat(path)).Mode()&0o444)
	}
}

func TestLinesWithoutChecksumsCount(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reviews.jsonl")
	same(t, os.WriteFile(path, []byte(verdictOn(kith.Fact{Head: "a", Relation: "r", Tail: "t"}, accepted)+"\n"), 0o644), nil)
	same(t, accept(must(OpenReviews(path)), `b,"checksum":1`), nil)
	same(t, heads(path), []string{"a", `b,"checksum":1`})
}

func TestAForeignOrDamagedFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reviews.jsonl")
	r := must(OpenReviews(path))
	for _, content := range []string{"\nnotes", "\n{\"head\":\n", "\n{\"head\":\"a\",\"relation\":\"r\",\"tail\":\"t\"}\n"} {
		same(t, os.WriteFile(path, []byte(content), 0o644), nil)
		if err := accept(r, "a"); err == nil || !strings.Contains(err.Error(), path+":2 ") {
			t.Errorf("%q: %v", content, err)
		}
		same(t, string(must(os.ReadFile(path))), content)
	}
}

func TestServersShareOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reviews.jsonl")
	logs := []*Reviews{must(OpenReviews(path)), must(OpenReviews(path))}
	var writers sync.WaitGroup
	for i := range 40 {
		writers.Go(func() { same(t, accept(logs[i%2], fmt.Sprint(i)), nil) })
	}
	writers.Wait()
	same(t, []int{len(heads(path)), len(must(logs[0].all())), len(must(logs[1].all()))}, []int{40, 40, 40})
}

// Whatever file opens takes a further verdict, and keeps those that it had.
func FuzzReviews(f *testing.F) {
	const line = `{"head":"a","relation":"r","tail":"t","verdict":"accepted"}`
	f.Add(line + "\n" + line[:20])
	f.Add(line)
	f.Fuzz(func(t *testing.T, content string) {
		path := filepath.Join(t.TempDir(), "reviews.jsonl")
		same(t, os.WriteFile(path, []byte(content), 0o644), nil)
		if r, err := OpenReviews(path); err == nil {
			head := content + "longer than any there"
			want := len(heads(path)) + 1
			same(t, accept(r, head), nil)
			same(t, len(heads(path)), want)
		}
	})
}
