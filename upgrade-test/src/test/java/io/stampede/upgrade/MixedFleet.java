package io.stampede.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Stampede;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisServer;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/** A node of the last release and a node of this checkout, on one Redis. All three end with this JVM. */
record MixedFleet(Node release, Node current) {

    static MixedFleet start() {
        List<String> redis = List.of(startRedis(System.getProperty("upgrade.redis", "single")));
        List<String> currentProperties = new ArrayList<>(redis);
        currentProperties.addAll(
                List.of(StringUtils.tokenizeToStringArray(System.getProperty("upgrade.current", ""), " ")));
        try {
            MixedFleet fleet = new MixedFleet(
                    new Node("release", releaseClassPath(), redis),
                    new Node("current", System.getProperty("java.class.path"), currentProperties));
            Runtime.getRuntime().addShutdownHook(new Thread(() -> fleet.nodes().forEach(Node::kill)));
            String releaseLibrary = fleet.release.get(app -> library());
            String currentLibrary = fleet.current.get(app -> library());
            assertThat(releaseLibrary).isIn(entries("upgrade.release.classpath"));
            assertThat(currentLibrary).isEqualTo(library());
            fleet.nodes().forEach(node -> node.awaitThat("Redis is up", app -> app.meter("stampede.redis.up") == 1));
            return fleet;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<Node> nodes() {
        return List.of(release, current);
    }

    private static String[] startRedis(String kind) {
        return switch (kind) {
            case "single" -> RedisServer.start().properties();
            case "cluster" -> RedisCluster.start().properties();
            default -> throw new IllegalArgumentException("upgrade.redis is single or cluster, not " + kind);
        };
    }

    /** This JVM's class path, with the release and its dependencies in place of this checkout's library. */
    private static String releaseClassPath() {
        String current = library();
        return Stream.concat(
                        entries("java.class.path").stream().filter(entry -> !entry.equals(current)),
                        entries("upgrade.release.classpath").stream())
                .distinct()
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static List<String> entries(String property) {
        return List.of(System.getProperty(property).split(File.pathSeparator, -1));
    }

    /** Where the calling JVM finds Stampede. */
    private static String library() {
        try {
            return Path.of(Stampede.class
                            .getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
