<!-- The calibrated prior on a fixed topology, with no data. The one operator is exact. -->
<beast version="2.7" namespace="beast.base.core:beast.base.inference:beast.base.inference.parameter:beast.base.inference.operator:beast.base.evolution.alignment:beast.base.evolution.tree:beast.base.evolution.operator:beast.base.evolution.likelihood:beast.base.evolution.sitemodel:beast.base.evolution.substitutionmodel:beast.base.evolution.branchratemodel:stemcrown.beast">
  <run spec="MCMC" chainLength="20000">
    <state>
      <stateNode id="tree" spec="TreeParser" IsLabelledNewick="true"
                 newick="((((A:1,B:1):1,C:2):1,D:3):1,E:4);">
        <taxonset spec="TaxonSet">
          <taxon id="A" spec="Taxon"/><taxon id="B" spec="Taxon"/><taxon id="C" spec="Taxon"/>
          <taxon id="D" spec="Taxon"/><taxon id="E" spec="Taxon"/>
        </taxonset>
      </stateNode>
    </state>
    <init spec="ExactStart" prior="@prior"/>

    <distribution id="posterior" spec="CompoundDistribution">
      <distribution id="prior" spec="CalibratedBirthDeath" tree="@tree"
                    birth="0.05" death="0.02" sampling="0.5" construction="conditioned">
        <calibration spec="Calibration" min="10" max="30">
          <taxonset id="AB" spec="TaxonSet"><taxon idref="A"/><taxon idref="B"/></taxonset>
        </calibration>
        <calibration spec="Calibration" density="soft_uniform 90 110"/>
      </distribution>
    </distribution>

    <operator spec="SubtreeRedraw" prior="@prior" wholeTree="0.5" weight="1"/>

    <logger fileName="prior.log" logEvery="5">
      <log spec="MRCAPrior" tree="@tree" taxonset="@AB"/>
      <log spec="MRCAPrior" tree="@tree">
        <taxonset id="AC" spec="TaxonSet"><taxon idref="A"/><taxon idref="C"/></taxonset>
      </log>
      <log spec="TreeStatLogger" tree="@tree"/>
    </logger>
  </run>
</beast>
