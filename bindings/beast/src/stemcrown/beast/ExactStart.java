package stemcrown.beast;

import beast.base.core.BEASTObject;
import beast.base.core.Description;
import beast.base.core.Input;
import beast.base.core.Log;
import beast.base.inference.StateNode;
import beast.base.inference.StateNodeInitialiser;
import java.util.List;

@Description("Keeps the starting topology, and draws ages for it that obey every calibration.")
public class ExactStart extends BEASTObject implements StateNodeInitialiser {
    public final Input<CalibratedBirthDeath> priorInput =
            new Input<>("prior", "The prior to draw from.", Input.Validate.REQUIRED);

    @Override
    public void initAndValidate() {}

    @Override
    public void initStateNodes() {
        String refusal = priorInput.get().refusal();
        if (refusal == null) {
            priorInput.get().redraw(null);
        } else {
            // The prior is 0 for this tree, so BEAST runs all its initialisers again.
            Log.warning("ExactStart: no ages fit this starting topology: " + refusal);
        }
    }

    // The tree belongs to whatever made its topology. BEAST would not resume if two claimed it.
    @Override
    public void getInitialisedStateNodes(List<StateNode> stateNodes) {}
}
