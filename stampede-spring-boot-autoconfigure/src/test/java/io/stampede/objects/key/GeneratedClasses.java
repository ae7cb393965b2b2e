package io.stampede.objects.key;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import javax.tools.ToolProvider;

/** Compiles classes whose {@code equals} methods compare random fields, in the styles that people and tools write. */
final class GeneratedClasses {

    /** A field's type, its value for a number {@code n} from 0 to 3, and the ways to compare field {@code F}. */
    private record Kind(String type, String value, List<String> exact, List<String> loose) {}

    private static final List<String> OF_OBJECTS = List.of(
            "Objects.equals(F, that.F)",
            "Objects.equals(getF(), that.getF())",
            "(F == null ? that.F == null : F.equals(that.F))",
            "(F != null && F.equals(that.getF()) || F == null && that.F == null)");

    private static final List<Kind> KINDS = List.of(
            new Kind("int", "n", List.of("F == that.F"), List.of("F % 2 == that.F % 2", "(F == 0) == (that.F == 0)")),
            new Kind("long", "n", List.of("F == that.F", "Long.compare(getF(), that.getF()) == 0"), List.of()),
            new Kind("double", "n == 3 ? -0.0 : n", List.of("Double.compare(F, that.F) == 0"), List.of("F == that.F")),
            new Kind(
                    "String",
                    "new String[] {null, \"a\", \"A\", \" a\"}[n]",
                    OF_OBJECTS,
                    List.of(
                            "(F == null ? that.F == null : F.equalsIgnoreCase(that.F))",
                            "String.valueOf(F).trim().equals(String.valueOf(that.F).trim())",
                            "(F == null) == (that.F == null)")),
            new Kind("java.time.DayOfWeek", "java.time.DayOfWeek.of(n + 1)", List.of("F == that.F"), List.of()),
            new Kind(
                    "java.math.BigDecimal",
                    "java.math.BigDecimal.valueOf(n / 2).setScale(n % 2)",
                    OF_OBJECTS,
                    List.of("F.compareTo(that.F) == 0")),
            new Kind("java.net.URI", "java.net.URI.create(\"//\" + \"aAbB\".charAt(n))", OF_OBJECTS, List.of()),
            new Kind("List<Integer>", "n < 2 ? List.of(n) : new LinkedList<>(List.of(n - 2))", OF_OBJECTS, List.of()));

    /** The last of these hides from a reader of bytecode which fields it compares. */
    private static final List<String> OVERRIDES = List.of(
            "",
            "public boolean equals(Object o) { return super.equals(o); }",
            "public boolean equals(Object o) { return Optional.of(o).filter(super::equals).isPresent(); }");

    /** @param exact whether its {@code equals} only compares some fields, each for plain equality */
    record Generated(Class<?> type, Class<?> subclass, boolean exact, String source) {

        /** One of 64 instances, of which some are of the subclass. */
        Object instance(int number, boolean ofSubclass) throws ReflectiveOperationException {
            return (ofSubclass ? subclass : type).getConstructor(int.class).newInstance(number);
        }

        @Override
        public String toString() {
            return source;
        }
    }

    private GeneratedClasses() {}

    static List<Generated> compile(Path directory, Random random, int count)
            throws IOException, ClassNotFoundException {
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-nowarn", "-cp", directory.toString()));
        List<String> sources = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            sources.add(source("C" + i, random, i % 2 == 0));
            arguments.add(Files.writeString(directory.resolve("C" + i + ".java"), sources.get(i))
                    .toString());
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)))
                .isZero();
        ClassLoader loader = new URLClassLoader(new URL[] {directory.toUri().toURL()});
        List<Generated> classes = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            classes.add(new Generated(
                    loader.loadClass("C" + i), loader.loadClass("C" + i + "$Sub"), i % 2 == 0, sources.get(i)));
        }
        return classes;
    }

    private static String source(String name, Random random, boolean exact) {
        StringBuilder members = new StringBuilder();
        StringBuilder constructor = new StringBuilder();
        List<String> tests = new ArrayList<>();
        Kind first = pick(KINDS, random);
        for (int i = 0; i < 3; i++) {
            Kind kind = i < 2 ? first : pick(KINDS, random);
            String field = "F" + i;
            members.append("private %s %s %s; public %2$s get%3$s() { return %3$s; }\n"
                    .formatted(random.nextInt(4) == 0 ? "transient" : "", kind.type, field));
            constructor.append("n = number >> %d & 3; %s = %s;\n".formatted(2 * i, field, kind.value));
            boolean loose = !exact && !kind.loose.isEmpty() && random.nextBoolean();
            if (random.nextInt(3) > 0) {
                tests.add(pick(loose ? kind.loose : kind.exact, random).replace("F", field));
            }
        }
        String all = tests.isEmpty() ? "true" : String.join(" && ", tests);
        String body = pick(
                exact
                        ? List.of(
                                "return " + all + ";",
                                String.join(
                                                "",
                                                tests.stream()
                                                        .map(test -> "if (!(" + test + ")) return false;")
                                                        .toList())
                                        + "return true;")
                        : List.of(
                                "return " + all + ";",
                                "return Objects.equals(F0, that.F0) && Objects.equals(F1, that.F1)"
                                        + " || Objects.equals(F0, that.F1) && Objects.equals(F1, that.F0);",
                                "if (Objects.equals(F2, that.F2)) return true; return " + all + ";",
                                "try { return " + all + "; } catch (RuntimeException e) { return true; }"),
                random);
        boolean collection = random.nextInt(4) == 0;
        return """
                import java.util.*;
                public class %1$s %2$s {
                %3$s private String text;
                public %1$s(int number) { int n; %4$s }
                public String toString() { if (text == null) text = "" + F0; return text; }
                public int hashCode() { return 0; }
                public boolean equals(Object o) { if (o == this) return true; if (!(o instanceof %1$s)) return false;
                %1$s that = (%1$s) o; %5$s }
                public static class Sub extends %1$s { int extra; public Sub(int number) { super(number); extra = number; } %6$s }
                }""".formatted(
                        name,
                        collection ? "extends ArrayList<String>" : "",
                        members,
                        constructor,
                        body,
                        pick(exact ? OVERRIDES.subList(0, 2) : OVERRIDES, random));
    }

    private static <T> T pick(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
