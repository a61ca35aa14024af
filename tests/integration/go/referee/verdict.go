package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type difference struct {
	path          string // Such as Produce.Topics[orders].Partitions[0].ErrorCode.
	kafka, daftar string
	beside        string // The nearest error code, on which the brokers agree.
}

// differences stops at an error code that differs, since whatever lies beside it follows from that.
func differences(path, beside string, kafka, daftar fact) []difference {
	if kafka.parts == nil || daftar.parts == nil {
		if kafka.String() == daftar.String() {
			return nil
		}
		return []difference{{path, kafka.String(), daftar.String(), beside}}
	}
	if theirs, has := kafka.part("ErrorCode"); has {
		if ours, _ := daftar.part("ErrorCode"); theirs.value != ours.value {
			return []difference{{path + ".ErrorCode", theirs.value, ours.value, beside}}
		}
		beside = theirs.value
	}
	var found []difference
	for _, theirs := range kafka.parts {
		ours, _ := daftar.part(theirs.name)
		found = append(found, differences(extend(path, theirs.name), beside, theirs, ours)...)
	}
	for _, ours := range daftar.parts {
		if theirs, shared := kafka.part(ours.name); !shared {
			found = append(found, differences(extend(path, ours.name), beside, theirs, ours)...)
		}
	}
	return found
}

func extend(path, name string) string {
	if name[0] == '[' {
		return path + name
	}
	return path + "." + name
}

type apiVersion struct {
	key     kmsg.Key
	version int16
}

type verdict struct {
	compared map[apiVersion]int
	forgiven []int          // For each tolerance.
	failures map[string]int // By kind. Only the first of each is shown.
}

func newVerdict() *verdict {
	return &verdict{map[apiVersion]int{}, make([]int, len(tolerated)), map[string]int{}}
}

func (v *verdict) fail(kind, format string, arguments ...any) {
	if v.failures[kind]++; v.failures[kind] == 1 {
		fmt.Printf("FAIL "+format+"\n", arguments...)
	}
}

// judge stops where the brokers' states may have parted, since every later difference could be an echo.
func (v *verdict) judge(m match, kafka, daftar []exchange) {
	for step := range max(len(kafka), len(daftar)) {
		if step >= min(len(kafka), len(daftar)) || kafka[step].reply.name != daftar[step].reply.name {
			v.fail(m.story, "%s went two ways at step %d", m.name, step)
			return
		}
		if request := kafka[step].request; request != nil {
			v.compared[apiVersion{kmsg.Key(request.Key()), request.GetVersion()}]++
		}
		if !v.judgeStep(m, kafka[:step+1], daftar[step]) {
			return
		}
	}
}

var keys = regexp.MustCompile(`\[.*?\]`)

// judgeStep compares the last of Kafka's exchanges, and reports whether the story can go on.
func (v *verdict) judgeStep(m match, history []exchange, daftar exchange) bool {
	kafka, goOn := history[len(history)-1], true
	for _, d := range differences(kafka.reply.name, "0", kafka.reply, daftar.reply) {
		if at := toleranceFor(m.story, d, kafka); at >= 0 {
			v.forgiven[at]++
			goOn = goOn && !tolerated[at].parts
			continue
		}
		kind := fmt.Sprintf("%s %.8s %.8s", keys.ReplaceAllString(d.path, ""), d.kafka, d.daftar)
		v.fail(kind, "%s step %d: %s is %.300s in Kafka and %.300s in Daftar\n%s   daftar  %.1500s",
			m.name, len(history)-1, d.path, d.kafka, d.daftar, retell(history), daftar.reply)
		return false
	}
	return goOn
}

func retell(history []exchange) (text string) {
	for _, e := range history[max(0, len(history)-*context-1):] {
		text += fmt.Sprintf("  %s %.1500s\n   kafka   %.1500s\n", e.reply.name, e.asked, e.reply)
	}
	return text
}

// requireCoverage keeps the stories and the tolerated differences from going stale.
func (v *verdict) requireCoverage(advertised versionTable) {
	for _, key := range slices.Sorted(maps.Keys(advertised)) {
		for version := advertised[key].oldest; version <= advertised[key].newest; version++ {
			if v.compared[apiVersion{key, version}] == 0 {
				v.fail("uncovered "+key.Name(), "%s v%d is advertised, but was not compared", key.Name(), version)
			}
		}
	}
	for at, t := range tolerated {
		if t.story != "" && v.forgiven[at] == 0 {
			v.fail(t.name, "%q is tolerated, but was not seen", t.name)
		}
	}
}

// report prints the totals, and returns whether the brokers agreed.
func (v *verdict) report() bool {
	total := 0
	for _, count := range v.compared {
		total += count
	}
	fmt.Printf("compared %d replies, at %d API versions\n", total, len(v.compared))
	for at, t := range tolerated {
		fmt.Printf("%6d tolerated: %s\n", v.forgiven[at], t.name)
	}
	for _, kind := range slices.Sorted(maps.Keys(v.failures)) {
		fmt.Printf("%6d failed: %s\n", v.failures[kind], kind)
	}
	return len(v.failures) == 0
}
