package io.stampede.objects.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.ChildJvm;
import io.stampede.testing.Slow;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where a JVM refuses something, whatever needs it fails with the fix, and all else works. */
@Slow
class RestrictedJvmTest {

    @TempDir
    Path directory;

    private Map<String, String> run(String option, String... arguments) throws IOException, InterruptedException {
        return ChildJvm.run(directory, List.of(option), RestrictedJvmMain.class, arguments).stream()
                .filter(line -> line.startsWith("> "))
                .map(line -> line.substring(2).split(": ", 2))
                .collect(Collectors.toMap(parts -> parts[0], parts -> parts[1]));
    }

    private static void assertOnlyPlainObjectsNeed(String flag, Map<String, String> results) {
        assertThat(results)
                .containsEntry("immutable is cached", "true")
                .containsEntry("record copy", "null")
                .containsEntry("record codec", "Box");
        assertThat(results.get("order copy")).contains(flag);
        assertThat(results.get("order codec")).contains(flag);
        assertThat(results.get("start-up")).contains("Orders.all", flag);
    }

    @Test
    void withFinalFieldsRefusedAndFieldsHidden() throws Exception {
        Map<String, String> results = run("--add-exports=java.base/jdk.internal.reflect=ALL-UNNAMED", "restrict");

        assertOnlyPlainObjectsNeed("--enable-final-field-mutation=ALL-UNNAMED", results);
        assertThat(results).containsEntry("hidden key", "true");
        assertThat(results.get("hidden copy")).contains("Query", "cannot be copied");
        assertThat(results.get("hidden codec")).contains("Query", "hides fields");
    }

    @Test
    void inANativeImageOnlyTheClassFileShowsThatNoFieldIsMissing() throws Exception {
        assertThat(run("-Dorg.graalvm.nativeimage.imagecode=runtime"))
                .containsEntry("with its file", "false")
                .containsEntry("without its file", "true");
    }

    @Test
    void withoutTheModuleJdkUnsupported() throws Exception {
        assertOnlyPlainObjectsNeed("--add-modules jdk.unsupported", run("--limit-modules=java.se"));
    }
}
