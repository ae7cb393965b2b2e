package io.stampede.benchmarks.costs;

/**
 * What Redis did.
 *
 * @param commands sent by clients; a script is one
 * @param scripted the commands inside scripts
 * @param published messages, whether by a client or a script
 * @param delivered those messages, once for each subscriber
 * @param cpuMicros the server's processor time, user and system
 */
record Work(double commands, double scripted, double published, double delivered, double cpuMicros) {

    static final Work NONE = new Work(0, 0, 0, 0, 0);

    Work per(double count) {
        return new Work(commands / count, scripted / count, published / count, delivered / count, cpuMicros / count);
    }

    /** This without what {@code perSecond} comes to in so many seconds. */
    Work less(Work perSecond, double seconds) {
        return new Work(
                commands - perSecond.commands * seconds,
                scripted - perSecond.scripted * seconds,
                published - perSecond.published * seconds,
                delivered - perSecond.delivered * seconds,
                cpuMicros - perSecond.cpuMicros * seconds);
    }

    Work withCpuOf(Work other) {
        return new Work(commands, scripted, published, delivered, other.cpuMicros);
    }
}
