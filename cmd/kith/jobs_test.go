package main

import "testing"

// job is a command that writes in the folder "work". Running it again must mend whatever went wrong.
type job struct {
	name    string
	prepare []string
	line    string
}

const (
	trainKith = "train facts.tsv --steps 6 --batch 16 --checkpoint-every 1ns "
	trainT5   = "train facts.tsv --model kgt5 --steps 1 --batch 1 -o t5"
	trainOld  = "train more.tsv --model complex --size tiny --steps 1 -o work/out"
)

var jobs = []job{
	{"import", nil, "import more.tsv --overwrite -o work/out"},
	{"import over a graph", []string{"import facts.tsv -o work/out"}, "import more.tsv --overwrite -o work/out"},
	{"train", nil, trainKith + "--resume -o work/out"},
	{"train with validations", nil, "train facts.tsv --model complex --size tiny --steps 40 --checkpoint-every 1ms --resume -o work/out"},
	{"train on a stored graph", []string{"import facts.tsv -o work/graph"}, "train work/graph --steps 2 --resume -o work/out"},
	{"train from a model", []string{"train facts.tsv --model complex --size tiny --steps 1 -o parent"}, "train more.tsv --from parent --steps 6 --checkpoint-every 1ns --resume -o work/out"},
	{"train over a model", []string{trainOld}, trainKith + "--overwrite -o work/out"},
	{"train on the model's own graph", []string{trainOld}, "train work/out --model transe --size tiny --steps 2 --overwrite -o work/out"},
	{"export", []string{trainT5}, "convert t5 --overwrite -o work/out"},
	{"convert over a model", []string{trainT5, "convert t5 -o exported", trainOld}, "convert exported --data facts.tsv --overwrite -o work/out"},
}

// eachJob runs a test at a desk where "before" and "after" are copies of "work" around an undisturbed run of the job.
func eachJob(t *testing.T, test func(d desk, line string)) {
	t.Parallel()
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			d := newDesk(t)
			d.mkdir("work")
			for _, line := range j.prepare {
				d.run(line)
			}
			d.copy("work", "before")
			d.run(j.line)
			d.copy("work", "after")
			test(d, j.line)
		})
	}
}
