package io.stampede.objects.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class PrivateFieldTest {

    private record Client(String address) {}

    private final Client client = new Client("here");

    @Test
    void aFieldThatIsThereIsReadInSilence(CapturedOutput output) {
        assertThat(new PrivateField<>("address", String.class, "Less works.").of(client))
                .isEqualTo(client.address());
        assertThat(output).doesNotContain("Less works.");
    }

    @Test
    void aFieldThatIsGoneChangedOrClosedGivesNullAndOneWarning(CapturedOutput output) {
        PrivateField<String> gone = new PrivateField<>("uri", String.class, "It is gone.");

        assertThat(gone.of(client)).isNull();
        assertThat(gone.of(client)).isNull();
        assertThat(new PrivateField<>("address", Long.class, "It has changed.").of(client))
                .isNull();
        assertThat(new PrivateField<>("value", byte[].class, "It is closed.").of("text"))
                .isNull();

        assertThat(output).containsOnlyOnce("It is gone.").contains("'uri'", "It has changed.", "It is closed.");
    }
}
