package io.stampede.objects.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.redis.codec.Fixtures;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;

/** One version of an application's classes, compiled into the package {@code shop} and given a loader of its own. */
final class Deployment implements AutoCloseable {

    private final URLClassLoader loader;
    private final Path classes;

    /** @param sources one top-level type each */
    Deployment(Path parent, String... sources) throws IOException {
        classes = Files.createTempDirectory(parent, "deployment");
        List<String> arguments = new ArrayList<>(
                List.of("-proc:none", "-d", classes.toString(), "-cp", System.getProperty("java.class.path")));
        for (String source : sources) {
            String name = source.replaceFirst("(?s).*?(?:class|record|enum|interface) (\\w+).*", "$1");
            Path file = Files.writeString(classes.resolve(name + ".java"), "package shop; " + source);
            arguments.add(file.toString());
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)))
                .isZero();
        loader = new URLClassLoader(new URL[] {classes.toUri().toURL()}, Deployment.class.getClassLoader());
    }

    ClassLoader loader() {
        return loader;
    }

    Path classFile(String name) {
        return classes.resolve("shop").resolve(name + ".class");
    }

    Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName("shop." + name, false, loader);
    }

    Object make(String name, Object... arguments) throws ReflectiveOperationException {
        Constructor<?> constructor = type(name).getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        return constructor.newInstance(arguments);
    }

    Codecs codecs(String... allowedPackages) {
        return new Codecs(loader, List.of(allowedPackages), Fixtures.MAX_BYTES, () -> value -> false);
    }

    @Override
    public void close() throws IOException {
        loader.close();
    }
}
