package main

import (
	"regexp"
	"slices"
)

// A tolerance is a deliberate difference from Kafka. Its name is the first cell of a row in docs/compatibility.md.
// The other texts are regular expressions: an empty one matches anything, and any other must match the whole.
type tolerance struct {
	name          string
	path          string
	kafka, daftar string
	beside        string // The error code that the two replies share.
	occasion      string // As the story has marked the exchange.
	story         string // The one that is there to show the difference, and fails if it does not.
	parts         bool   // The brokers' states differ afterwards, so the round ends here.
}

const (
	produced  = `Produce\.Topics\[.*\]\.Partitions\[.*\]\.`
	fetched   = `Fetch\.Topics\[.*\]\.Partitions\[.*\]\.`
	beaten    = `ConsumerGroupHeartbeat\.`
	noNews    = `\{\{TopicID:id#1 Partitions:\{\{CurrentLeader:\{\}+`
	dropped   = "Versions that Kafka dropped"
	forbidden = "A forbidden name given twice, or with another fault"
	notKept   = "metadata|kraft|streams|eligible"
	notServed = `3[89]|4[01]|8\d|9[3-9]`
)

var tolerated = []tolerance{
	{name: "APIs not served", path: `ApiVersions\.ApiKeys\[(` + notServed + `)\]`, daftar: "absent"},
	{name: dropped, path: `ApiVersions\.ApiKeys\[(2|8|32)\]\.MinVersion`, kafka: "1|2", daftar: "0|1"},
	{name: dropped, path: "Produce", kafka: "hung up", daftar: `.*ErrorCode:35 .*`, story: "versions"},
	{name: dropped, path: "OffsetCommit|DescribeConfigs|ListOffsets", kafka: "hung up", story: "versions"},
	{name: "Features", path: `ApiVersions\.\w+Features\[(` + notKept + `)\..*\]`, daftar: "absent"},
	{name: "Features", path: `ApiVersions\.SupportedFeatures\[(group|share|transaction)\.version\].*`, kafka: "0|absent"},
	{name: "DescribeQuorum", path: `DescribeQuorum\..*LeaderEpoch`, kafka: "1", daftar: "0"},
	{name: "DescribeQuorum", path: `DescribeQuorum\.Nodes\[\]\.Listeners\[\w+\]`},

	{name: "Configs of its own", path: `.*Configs\[daftar\..*\]`, kafka: "absent"},
	{name: "Automatic topic creation", path: `Metadata\..*ErrorCode`, kafka: "3", daftar: "0", story: "auto-create"},
	{name: "Replication factor", path: `CreateTopics\..*ErrorCode`, kafka: "38", daftar: "0", story: "replication"},

	{name: "Fields beside an error", path: produced + "LogStartOffset", daftar: "-1", beside: `[1-9]\d*`},
	{name: "Damaged batches", path: produced + "ErrorCode", kafka: "-1", daftar: "87", occasion: "oddity"},
	{name: "Damaged batches", path: produced + "ErrorCode", kafka: "-1|0", daftar: "87", story: "bad-deltas"},
	{name: "Several faults at once", path: produced + "ErrorCode", kafka: "76", daftar: "21"},
	{name: "Several faults at once", path: produced + "ErrorCode", kafka: "2", daftar: "3|100", occasion: "oddity"},
	{name: "Several faults at once", path: produced + "ErrorRecords", kafka: "null", beside: "87", occasion: "oddity"},
	{name: "A repeated batch", path: produced + "LogAppendTime", kafka: `\d+`, daftar: "-1"},

	{name: "Whole batches", path: fetched + `RecordBatches\[\d+\]`, kafka: `.*Fault:cut short}`, daftar: "absent"},
	// For the -7, see markNeedless.
	{name: "Aborted transactions", path: fetched + `AbortedTransactions\[.*\]`, kafka: `.*:-7}`, daftar: "absent"},
	{name: "Aborted transactions", path: fetched + "AbortedTransactions", kafka: "{}|null", daftar: "{}|null"},
	{name: "Fetch sessions", path: `Fetch\.ErrorCode`, kafka: "0", daftar: "70", story: "moved-session"},
	{name: "Fetch sessions", path: fetched + "ErrorCode", kafka: "3", daftar: "100", occasion: "incremental"},
	{name: "The newest record", path: `ListOffsets\..*\.(Timestamp|Offset)`, story: "deleted-newest"},

	{name: "Kafka's own failures", path: `OffsetFetch\..*ErrorCode`, kafka: "-1", daftar: "25"},
	{name: "A member with no subscription", path: `ConsumerGroup.*Assignment.*`, story: "idle-member"},
	{
		name: "A static KIP-848 member joins again under its own member id, say after a lost reply",
		path: beaten + "ErrorCode", kafka: "111", daftar: "0|128", occasion: "static rejoin", parts: true,
	},
	{
		name: "A lost heartbeat reply", path: beaten + "ErrorCode", kafka: "110", daftar: "0",
		occasion: "previous epoch", parts: true,
	},

	{name: "Partitions with no news", path: `ShareFetch\.Topics`, kafka: noNews, daftar: "null", occasion: "no acks"},
	{name: "Partitions with no news", path: `ShareAcknowledge\.Topics`, kafka: "null", daftar: noNews, occasion: "no acks"},
	{name: "Acknowledging a record that nobody was given", kafka: "42", daftar: "121", occasion: "never acquired"},

	{name: "A name given twice", path: `DescribeTransactions\.TransactionStates\[.*'\]`, daftar: "absent"},
	{name: "Transactional writes", path: produced + "ErrorCode", kafka: "0", daftar: "49", story: "wrong-name"},
	{name: "A fenced producer", path: `DescribeTransactions\..*`, story: "zombie"},

	{
		name: "An ack for a deleted topic, with access control on", path: `ShareAcknowledge\.ErrorCode`,
		kafka: "-1", daftar: "0", story: "share-records", parts: true,
	},
	{name: forbidden, path: `.*ErrorCode`, kafka: "42", daftar: "29", occasion: "forbidden"},
	{name: forbidden, path: `.*'\]`, kafka: "absent", daftar: `.*ErrorCode:(29|30|53)\b.*`},
}

// toleranceFor returns a place in the table, or -1.
func toleranceFor(story string, d difference, e exchange) int {
	return slices.IndexFunc(tolerated, func(t tolerance) bool {
		return whole(t.path, d.path) && whole(t.kafka, d.kafka) && whole(t.daftar, d.daftar) &&
			whole(t.beside, d.beside) && whole(t.occasion, e.occasion) && whole(t.story, story)
	})
}

var compiled = map[string]*regexp.Regexp{"": regexp.MustCompile("")}

func whole(pattern, text string) bool {
	if compiled[pattern] == nil {
		compiled[pattern] = regexp.MustCompile("(?s)^(" + pattern + ")$")
	}
	return compiled[pattern].MatchString(text)
}
