package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

/** Reads the tree of dependencies that Maven resolved for this application. The pom has it written to a file. */
class DependenciesTest {

    private static final String BOOT_STARTER = "org.springframework.boot:spring-boot-starter";

    /** One line of the tree. Maven puts it in brackets if the same dependency is also nearer to the root. */
    private record Dependency(int indent, String name) {

        static Dependency of(String line) {
            String[] coordinates = line.strip().replace("(", "").split(":");
            return new Dependency(line.length() - line.stripLeading().length(), coordinates[0] + ":" + coordinates[1]);
        }
    }

    @Test
    void theStarterBringsOnlySpringBootAndJSpecify() throws IOException {
        List<Dependency> tree = new ClassPathResource("dependency-tree.txt")
                .getContentAsString(UTF_8)
                .lines()
                .map(Dependency::of)
                .toList();
        List<Dependency> brought = below("io.stampede:stampede-spring-boot-starter", tree);
        List<Dependency> broughtByBoot = below(BOOT_STARTER, brought);

        assertThat(brought)
                .filteredOn(dependency -> !broughtByBoot.contains(dependency))
                .extracting(Dependency::name)
                .contains(BOOT_STARTER)
                .isSubsetOf("io.stampede:stampede-spring-boot-autoconfigure", BOOT_STARTER, "org.jspecify:jspecify");
    }

    /** All that the dependency of this name brings, directly or not. */
    private static List<Dependency> below(String name, List<Dependency> tree) {
        List<Dependency> rest =
                tree.stream().dropWhile(each -> !each.name().equals(name)).toList();
        return rest.stream()
                .skip(1)
                .takeWhile(each -> each.indent() > rest.get(0).indent())
                .toList();
    }
}
