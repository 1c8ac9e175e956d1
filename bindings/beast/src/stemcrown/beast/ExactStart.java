package stemcrown.beast;

import beast.base.core.BEASTObject;
import beast.base.core.Description;
import beast.base.core.Input;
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
        priorInput.get().redraw(null);
    }

    @Override
    public void getInitialisedStateNodes(List<StateNode> stateNodes) {
        stateNodes.add(priorInput.get().tree());
    }
}
