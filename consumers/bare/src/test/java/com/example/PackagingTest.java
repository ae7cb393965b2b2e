package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Stampede;
import java.io.File;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.util.ClassUtils;

class PackagingTest {

    @Test
    void theApplicationKeepsItsOwnBootVersion() {
        String version = System.getProperty("expected.boot");

        assertThat(SpringBootVersion.getVersion()).isEqualTo(version);
        assertThat(jars().filter(jar -> jar.getFileName().toString().startsWith("spring-boot-")))
                .isNotEmpty()
                .allSatisfy(jar -> assertThat(jar.toString()).endsWith(version + ".jar"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "org.springframework.data.redis.connection.RedisConnectionFactory",
                "org.springframework.boot.actuate.endpoint.annotation.Endpoint",
                "org.springframework.web.context.WebApplicationContext",
                "org.springframework.transaction.TransactionManager",
                "com.github.benmanes.caffeine.cache.Caffeine",
                "io.micrometer.core.instrument.MeterRegistry",
                "reactor.core.publisher.Mono"
            })
    void theStarterBringsNothingOptional(String className) {
        assertThat(ClassUtils.isPresent(className, Stampede.class.getClassLoader()))
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource({"autoconfigure, io.stampede", "starter, io.stampede.starter"})
    void eachJarHasAModuleNameAndAPomThatStandsAlone(String artifact, String module) {
        assertThat(ModuleFinder.of(installed(artifact, ".jar")).find(module)).isPresent();
        assertThat(installed(artifact, ".pom")).content().doesNotContain("<parent>", "<dependencyManagement>");
    }

    @Test
    void theLibraryComesWithSourcesAndJavadoc() {
        assertThat(installed("autoconfigure", "-sources.jar")).isNotEmptyFile();
        assertThat(installed("autoconfigure", "-javadoc.jar")).isNotEmptyFile();
    }

    private static Path installed(String artifact, String ending) {
        return jars().filter(jar -> jar.getFileName().toString().startsWith("stampede-spring-boot-" + artifact))
                .map(jar -> Path.of(jar.toString().replaceFirst("\\.jar$", ending)))
                .findFirst()
                .orElseThrow();
    }

    private static Stream<Path> jars() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(Path::of);
    }
}
