package io.stampede;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the manual's links whole, and the guide's code the same as the code that CI runs. */
class ManualTest {

    private static final Path ROOT = Path.of("..");
    private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^```(\\w*)\\R(.*?)^```$");
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

    @Test
    void everyCodeBlockOfTheGuideIsPartOfItsProject() throws IOException {
        List<String> sources = new ArrayList<>();
        sources.add(unindented(Files.readString(ROOT.resolve("consumers/guide/pom.xml"))));
        for (Path file : filesIn("consumers/guide/src")) {
            sources.add(unindented(Files.readString(file)));
        }

        List<String> blocks = CODE_BLOCK
                .matcher(Files.readString(ROOT.resolve("docs/guide.md")))
                .results()
                .filter(block -> !block.group(1).equals("sh"))
                .map(block -> unindented(block.group(2)))
                .toList();

        assertThat(blocks).isNotEmpty();
        assertThat(blocks)
                .as("blocks that no file of consumers/guide contains")
                .filteredOn(block -> sources.stream().noneMatch(source -> source.contains(block)))
                .isEmpty();
    }

    @Test
    void everyLinkLeadsToAFileAndAHeading() throws IOException {
        List<Path> pages = new ArrayList<>(List.of(ROOT.resolve("README.md"), ROOT.resolve("CHANGELOG.md")));
        filesIn("docs").stream().filter(file -> file.toString().endsWith(".md")).forEach(pages::add);

        List<String> broken = new ArrayList<>();
        for (Path page : pages) {
            for (MatchResult link : LOCAL_LINK.matcher(prose(page)).results().toList()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                String anchor = link.group(2);
                if (!Files.exists(target) || (anchor != null && !anchors(target).contains(anchor))) {
                    broken.add(page + ": " + link.group());
                }
            }
        }

        assertThat(broken).isEmpty();
    }

    private static List<Path> filesIn(String directory) throws IOException {
        try (Stream<Path> paths = Files.walk(ROOT.resolve(directory))) {
            return paths.filter(Files::isRegularFile).toList();
        }
    }

    /** Has a line break at each end, so that only whole lines match. */
    private static String unindented(String code) {
        return code.lines().map(String::strip).collect(joining("\n", "\n", "\n"));
    }

    private static String prose(Path page) throws IOException {
        return CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
    }

    /** The anchors that GitHub makes from the page's headings. */
    private static List<String> anchors(Path page) throws IOException {
        return HEADING.matcher(prose(page))
                .results()
                .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
                .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
                .toList();
    }
}
