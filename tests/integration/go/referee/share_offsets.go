package main

import "github.com/twmb/franz-go/pkg/kmsg"

// tellShareOffsets moves the place of a group that reads nothing.
func tellShareOffsets(p *play) {
	g := newShareGroup(p, "a")
	g.topics = append(g.topics, p.createTopic("b", 2))
	g.groups = append(g.groups, g.id, g.id, p.name+"consumers")
	for _, to := range []place{{g.topic, 0}, {g.topics[1], 0}, {g.topics[1], 1}} {
		for range 3 {
			p.callFrom(7, produceRequest(to, p.anyBatch().encode()))
		}
	}
	newConsumerGroup(ledger{p, g.groups[3:], g.topics}, "a").beat()
	g.forgetPlace()
	p.wander(40, g.movePlace, g.movePlace, g.showPlace, g.showPlace, g.showPlace, g.forgetPlace, g.list)
	g.join(g.members[0])
	p.wander(6, g.movePlace, g.forgetPlace)
}

func (g *shareGroup) showPlace() {
	type asked = kmsg.DescribeShareGroupOffsetsRequestGroupTopic
	topics := each(g.choose(g.topics...), func(s selection) asked {
		// Kafka fails the request, or never answers it, if it names a partition that the topic lacks.
		return asked{Topic: s.name, Partitions: []int32{g.random.Int32N(s.partitions)}}
	})
	g.call(&kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{
		{GroupID: mostly(g.play, g.id, g.name+"missing", g.groups[len(g.groups)-1]), Topics: pick(g.play, topics, topics, nil)},
	}})
}

func (g *shareGroup) movePlace() { g.moveTo(g.anyGroup(), g.choose(g.topics...)...) }

func (g *shareGroup) moveTo(group string, chosen ...selection) {
	type moved = kmsg.AlterShareGroupOffsetsRequestTopicPartition
	topics := each(chosen, func(s selection) kmsg.AlterShareGroupOffsetsRequestTopic {
		partitions := each(s.indexes, func(index int32) moved {
			return moved{Partition: max(0, index), StartOffset: g.random.Int64N(4)}
		})
		return kmsg.AlterShareGroupOffsetsRequestTopic{Topic: s.name, Partitions: partitions}
	})
	g.call(&kmsg.AlterShareGroupOffsetsRequest{GroupID: group, Topics: topics})
}

func (g *shareGroup) forgetPlace() {
	topics := each(g.choose(g.topics...), func(s selection) kmsg.DeleteShareGroupOffsetsRequestTopic {
		return kmsg.DeleteShareGroupOffsetsRequestTopic{Topic: s.name}
	})
	g.call(&kmsg.DeleteShareGroupOffsetsRequest{GroupID: g.anyGroup(), Topics: topics})
}
