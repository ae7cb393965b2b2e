package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongFunction;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nodes whose classes have the same names and different shapes, on one Redis. */
@Slow
class RollingDeployTest extends FleetTest {

    private static final String OLD = "record Dto(String name, Size size) {} enum Size { S, L }";

    @TempDir
    Path directory;

    private Node deploy(Mode mode, String returnType, String classes) throws Exception {
        Path output = Files.createTempDirectory(directory, "classes");
        Path source = Files.writeString(output.resolve("Service.java"), """
                package io.stampede.deployed;
                public class Service implements java.util.function.LongFunction<Object> {
                    @org.springframework.beans.factory.annotation.Autowired io.stampede.fixture.Database database;
                    @Override
                    @io.stampede.StampedeSafe(name = "dtos", ttl = "1m")
                    public %s apply(long id) { return new Dto(database.read(id), Size.L); }
                }
                %s""".formatted(returnType, classes));
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "-proc:none", "-d", output.toString(), source.toString()))
                .isZero();
        URLClassLoader loader =
                closing(new URLClassLoader(new URL[] {output.toUri().toURL()}));
        return app(mode, loader.loadClass("io.stampede.deployed.Service"))
                .prepared(context -> context.setClassLoader(loader))
                .properties("stampede.defaults.near-cache=false")
                .start();
    }

    private static Object read(Node node) {
        return node.bean(LongFunction.class).apply(1);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "LEASE  | Dto    | record Dto(String title, Size size) {} enum Size { S, L }",
                "XFETCH | Dto    | record Dto(String name, Size size) {} enum Size { S, M, L }",
                "LEASE  | Object | record Dto(String title, Size size) {} enum Size { S, L }"
            })
    void eachVersionLoadsOnceReadsOnlyItsOwnAndAnEvictionReachesBoth(Mode mode, String returnType, String changed)
            throws Exception {
        List<Node> nodes = List.of(deploy(mode, returnType, OLD), deploy(mode, returnType, changed));

        for (int version = 1; version <= 2; version++) {
            for (int i = 0; i < 6; i++) {
                Node node = nodes.get(i % 2);
                assertThat(read(node).getClass().getClassLoader())
                        .isSameAs(node.context().getClassLoader());
                assertThat(read(node).toString()).endsWith("=1:v" + version + ", size=L]");
            }
            assertThat(database.loads()).isEqualTo(2 * version);
            database.write(1L);
            nodes.get(0).cache("dtos").evict(1);
        }
    }

    @Test
    void aRestartUnderANewClassLoaderReadsTheOldEntriesAsItsOwnClasses() throws Exception {
        Node before = deploy(Mode.LEASE, "Dto", OLD);
        read(before);
        before.context().close();

        Node after = deploy(Mode.LEASE, "Dto", OLD);

        assertThat(read(after).getClass().getClassLoader())
                .isSameAs(after.context().getClassLoader());
        assertThat(database.loads()).isOne();
    }
}
