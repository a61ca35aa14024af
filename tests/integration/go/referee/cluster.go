package main

import "github.com/twmb/franz-go/pkg/kmsg"

type featureUpdate = kmsg.UpdateFeaturesRequestFeatureUpdate

func tellVersions(p *play) {
	described := p.call(&kmsg.DescribeClusterRequest{EndpointType: 1}).(*kmsg.DescribeClusterResponse)
	for range 60 {
		request := &kmsg.ApiVersionsRequest{
			ClientSoftwareName:    mostly(p, "referee", "", "-a", "a b"),
			ClientSoftwareVersion: mostly(p, "1.0", "", "1."),
			NodeID:                -1,
		}
		if p.oneIn(2) {
			request.ClusterID = pick(p, &described.ClusterID, new("other"), nil)
			request.NodeID = pick[int32](p, thisNode, noSuchNode, -1)
		}
		p.call(request)
	}
	p.callAt(99, &kmsg.ApiVersionsRequest{})
	p.callAt(99, &kmsg.MetadataRequest{})
	p.callAt(3, fetchRequest(nil))

	// Those that Kafka 4 has dropped.
	for version := range int16(3) {
		p.callAt(version, produceRequest(place{p.missingTopic(), 0}, oldMessage()))
	}
	p.callAt(1, &kmsg.OffsetCommitRequest{Group: p.name, Generation: -1})
	p.callAt(0, &kmsg.DescribeConfigsRequest{})
	p.callAt(0, &kmsg.ListOffsetsRequest{ReplicaID: -1})
}

func tellCluster(p *play) {
	p.wander(50, p.describeCluster, p.findCoordinator, p.findCoordinator, p.describeQuorum, p.updateFeatures, func() {
		p.call(&kmsg.UnregisterBrokerRequest{BrokerID: pick[int32](p, noSuchNode, -1)})
	})
}

func (p *play) describeCluster() {
	p.call(&kmsg.DescribeClusterRequest{
		IncludeClusterAuthorizedOperations: p.oneIn(2), EndpointType: pick[int8](p, 1, 1, 1, 2, 0, 3),
		IncludeFencedBrokers: p.oneIn(2),
	})
}

func (p *play) findCoordinator() {
	keys := subset(p, p.name+"a", p.name+"b", "")
	p.call(&kmsg.FindCoordinatorRequest{
		CoordinatorKey: mostly(p, p.name, ""), CoordinatorKeys: keys,
		CoordinatorType: mostly(p, pick[int8](p, 0, 1), 2, 3),
	})
}

func (p *play) describeQuorum() {
	topics := []kmsg.DescribeQuorumRequestTopic{{
		Topic:      mostly(p, "__cluster_metadata", "other"),
		Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: mostly[int32](p, 0, 1)}},
	}}
	p.call(&kmsg.DescribeQuorumRequest{Topics: mostly(p, topics, nil)})
}

// updateFeatures asks only for what is so already, or for what cannot be.
func (p *play) updateFeatures() {
	update := pick(p,
		featureUpdate{Feature: "transaction.version", MaxVersionLevel: pick[int16](p, 2, 2, 1, 3, -1)},
		featureUpdate{Feature: "group.version", MaxVersionLevel: pick[int16](p, 1, 0, 2)},
		featureUpdate{Feature: "no.such.feature", MaxVersionLevel: 1},
	)
	update.UpgradeType = mostly[int8](p, 1, 0, 4)
	p.call(&kmsg.UpdateFeaturesRequest{
		TimeoutMillis: timeout, FeatureUpdates: mostly(p, []featureUpdate{update}, nil), ValidateOnly: p.oneIn(3),
	})
}

func tellReplicas(p *play) {
	l := &library{play: p, topics: []topic{p.createTopic("a", 2), p.createTopic("b", 1)}}
	p.wander(50, l.produce, l.elect, l.reassign, l.listReassignments, l.describeLogDirs, l.describeLogDirs, l.move)
}

func (l *library) elect() {
	topics := each(l.choose(l.topics...), func(s selection) kmsg.ElectLeadersRequestTopic {
		return kmsg.ElectLeadersRequestTopic{Topic: s.name, Partitions: s.indexes}
	})
	l.call(&kmsg.ElectLeadersRequest{
		ElectionType: mostly(l.play, pick[int8](l.play, 0, 1), 2), Topics: mostly(l.play, topics, nil),
		TimeoutMillis: timeout,
	})
}

func (l *library) reassign() {
	type moved = kmsg.AlterPartitionAssignmentsRequestTopicPartition
	topics := each(l.choose(l.topics...), func(s selection) kmsg.AlterPartitionAssignmentsRequestTopic {
		partitions := each(s.indexes, func(index int32) moved {
			return moved{Partition: index, Replicas: pick(l.play, l.replicas(), l.replicas(), nil)}
		})
		return kmsg.AlterPartitionAssignmentsRequestTopic{Topic: s.name, Partitions: partitions}
	})
	l.call(&kmsg.AlterPartitionAssignmentsRequest{
		Topics: topics, AllowReplicationFactorChange: l.oneIn(2), TimeoutMillis: timeout,
	})
}

func (l *library) listReassignments() {
	topics := each(l.choose(l.topics...), func(s selection) kmsg.ListPartitionReassignmentsRequestTopic {
		return kmsg.ListPartitionReassignmentsRequestTopic{Topic: s.name, Partitions: s.indexes}
	})
	l.call(&kmsg.ListPartitionReassignmentsRequest{Topics: pick(l.play, topics, nil), TimeoutMillis: timeout})
}

func (l *library) describeLogDirs() {
	topics := each(l.choose(l.topics...), func(s selection) kmsg.DescribeLogDirsRequestTopic {
		return kmsg.DescribeLogDirsRequestTopic{Topic: s.name, Partitions: s.indexes}
	})
	l.call(&kmsg.DescribeLogDirsRequest{Topics: pick(l.play, topics, topics, nil, topics[:0])})
}

func (l *library) move() {
	type moved = kmsg.AlterReplicaLogDirsRequestDirTopic
	directory := "/no/such/directory"
	for _, own := range l.callAt(2, &kmsg.DescribeLogDirsRequest{}).(*kmsg.DescribeLogDirsResponse).Dirs {
		directory = pick(l.play, own.Dir, own.Dir, directory, "relative")
	}
	topics := each(l.choose(l.topics...), func(s selection) moved {
		return moved{Topic: s.name, Partitions: s.indexes}
	})
	dirs := []kmsg.AlterReplicaLogDirsRequestDir{{Dir: directory, Topics: topics}}
	l.call(&kmsg.AlterReplicaLogDirsRequest{Dirs: dirs})
}
